import type { Rule } from '../../../shell/rules/rule.ts';
import { kubeconfigRules } from './config.ts';
import { helm } from './helm.ts';
import { kubectl } from './kubectl.ts';

export const kubernetesRules: Rule[] = [kubectl, helm, ...kubeconfigRules];
