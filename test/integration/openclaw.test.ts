import { openClawCases } from '../executors/openclaw-cases.js';
import { startRealOpenClaw } from './openclaw-real.js';

openClawCases('the real gateway', startRealOpenClaw);
