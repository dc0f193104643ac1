import type { Route } from '../http/route.ts';
import { audit } from './audit.ts';
import { backups } from './backups.ts';
import { health } from './health.ts';
import { keys } from './keys.ts';
import { login } from './login.ts';
import { members } from './members.ts';
import { model } from './model.ts';
import { orgs } from './orgs.ts';
import { packs } from './packs.ts';
import { plain } from './plain.ts';
import { plans } from './plans.ts';
import { policy } from './policy.ts';
import { retention } from './retention.ts';
import { rules } from './rules.ts';
import { tokens } from './tokens.ts';
import { usage } from './usage.ts';
import { vaults } from './vaults.ts';

export const ROUTES: readonly Route[] = [
  health,
  orgs,
  tokens,
  login,
  members,
  audit,
  policy,
  plans,
  rules,
  model,
  keys,
  vaults,
  packs,
  backups,
  plain,
  retention,
  usage,
].flat();
