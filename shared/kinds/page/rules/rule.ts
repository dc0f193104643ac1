import type { Gap } from '../../../protocol/planning/gap.ts';
import type { PageRequest } from '../../../protocol/servers/browser.ts';
import type { HttpTarget } from '../../http/target.ts';

export type Variable = (name: string) => string | undefined;

/** What a request does: nothing, the same as this request to an API, or something that cannot be saved. */
export type Meaning = 'nothing' | { like: HttpTarget; also?: Gap } | { gap: Gap };

/** The routes of one web application. `undefined` for a request that is not its own, or that the rule does not know. */
export type SiteRule = (request: PageRequest, variable: Variable) => Meaning | undefined;
