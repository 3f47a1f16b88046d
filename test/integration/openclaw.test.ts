import { openClawCases } from '../executors/openclaw-cases.js';
import { startRealOpenClaw } from './openclaw-real.js';
import { servedCases } from './openclaw-served.js';

openClawCases('the real gateway', startRealOpenClaw, servedCases);
