import { Health } from '../../shared/protocol/health.ts';
import { type Route, route } from '../http/route.ts';
import { isoTime } from '../service.ts';

export const health: Route[] = [
  route({
    name: 'health',
    summary: 'Tells that the service is up, without touching its stores',
    method: 'get',
    path: '/v1/health',
    access: 'anyone',
    reply: Health,
    handle: ({ service }) => ({
      status: 'ok' as const,
      time: isoTime(service.now()),
      machine: service.machine && (true as const),
    }),
  }),
];
