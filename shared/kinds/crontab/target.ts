import * as z from 'zod';

/** One user's crontab. Defaults to the user that the door leads to. */
export const CrontabTarget = z.object({ user: z.string().min(1).optional() });
export type CrontabTarget = z.infer<typeof CrontabTarget>;
