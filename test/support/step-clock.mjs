// A preload that lets a test step a process's wall clock, as NTP would, and leaves its monotonic clock alone:
//
//     CLOCK_OFFSET_FILE=offset node --import ./test/support/step-clock.mjs dist/cli/main.js serve
//
// The file holds the milliseconds that the clock is ahead. It is read at the start and on each SIGUSR2.
import { existsSync, readFileSync } from 'node:fs';

const file = process.env.CLOCK_OFFSET_FILE;
const read = () => (existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0);
let offset = read();
process.on('SIGUSR2', () => (offset = read()));

const trueNow = Date.now;
Date.now = () => trueNow() + offset;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
