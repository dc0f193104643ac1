import * as z from 'zod';
import { Member, RandomId, Time } from '../ids.ts';
import { WrappedKey } from './org-key.ts';

export const NewVault = z.object({ id: RandomId, wrappedKey: WrappedKey }).meta({ id: 'NewVault' });
export type NewVault = z.infer<typeof NewVault>;

export const Vault = NewVault.extend({ member: Member, createdAt: Time }).meta({ id: 'Vault' });
export type Vault = z.infer<typeof Vault>;

export const VaultKey = z.object({ key: z.base64() }).meta({ id: 'VaultKey' });
export type VaultKey = z.infer<typeof VaultKey>;
