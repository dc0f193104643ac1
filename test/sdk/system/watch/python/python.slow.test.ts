import { describe } from 'vitest';
import { pythonSuite } from './suite.ts';

describe("the probe in the system's Python", () => pythonSuite('/usr/bin/python3'));
