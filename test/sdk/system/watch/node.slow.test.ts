import { describe } from 'vitest';
import { nodeProbeSuite } from '../../../support/node-probe.ts';

describe('the probe for Node', () => nodeProbeSuite(process.execPath));
