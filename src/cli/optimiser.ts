// How much work V8's optimiser does. Call these late: once a flag has changed, Node compiles its own modules without their cache.
import { setFlagsFromString } from 'node:v8';

/**
 * V8's optimiser would take 10 MiB for undici's HTTP parser and 60 MiB for the graphs' renderer, and hold up a command's
 * exit. Neither gains by it.
 */
export function leaveWasmUnoptimised(): void {
  setFlagsFromString('--no-wasm-dynamic-tiering');
  setFlagsFromString('--no-wasm-tier-up');
}

/**
 * A storm meets a process that has been idle, so hundreds of functions are optimised during it. With V8's own limit of 920
 * bytes that takes a fifth of the storm's CPU time, and the code is no faster for it.
 */
export function limitInlining(): void {
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
}
