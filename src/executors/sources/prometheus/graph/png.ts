import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { shipped } from '../../../../base/shipped.js';
import { Slots } from '../../../../base/slots.js';

// Node has it, but only the browser's types describe it.
declare const WebAssembly: { compile(code: Uint8Array): Promise<object> };

const THREAD = shipped('dist/executors/sources/prometheus/graph/png-thread.js');
const RENDERER = createRequire(import.meta.url).resolve('@resvg/resvg-wasm/index_bg.wasm');

const oneAtATime = new Slots(1);
/** Compiling is most of the work, so the threads share it. */
let compiled: object | undefined;

/** In a thread of its own, so that it holds up no alert. */
export async function toPng(svg: string, signal: AbortSignal): Promise<Uint8Array> {
  const release = await oneAtATime.acquire(0, signal);
  let thread: Worker | undefined;
  try {
    compiled ??= await WebAssembly.compile(await readFile(RENDERER));
    thread = new Worker(THREAD, { workerData: { svg, compiled }, execArgv: [] });
    const [png] = (await once(thread, 'message', { signal })) as [Uint8Array];
    return png;
  } finally {
    await thread?.terminate();
    release();
  }
}
