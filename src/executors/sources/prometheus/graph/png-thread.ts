// Renders one SVG with a font that comes as a package, since the Docker image has none.
import { readFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { initWasm, Resvg } from '@resvg/resvg-wasm';

const { svg, compiled } = workerData as { svg: string; compiled: object };
const fontBuffers = ['latin', 'latin-ext', 'cyrillic', 'greek'].map((script) =>
  readFileSync(new URL(import.meta.resolve(`@fontsource/roboto/files/roboto-${script}-400-normal.woff2`))),
);
await initWasm(compiled);
const image = new Resvg(svg, { font: { fontBuffers }, fitTo: { mode: 'zoom', value: 2 } });
parentPort?.postMessage(image.render().asPng());
