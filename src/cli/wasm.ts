import { setFlagsFromString } from 'node:v8';

/**
 * V8's optimiser would take 10 MiB for undici's HTTP parser and 60 MiB for the graphs' renderer, and hold up a command's
 * exit. Neither gains by it. Call this late: once a flag has changed, Node compiles its own modules without their cache.
 */
export function leaveWasmUnoptimised(): void {
  setFlagsFromString('--no-wasm-dynamic-tiering');
  setFlagsFromString('--no-wasm-tier-up');
}
