// Does a run take time in proportion to its size? Prints the cost of a step in small and large pipelines, and the
// ratio of the two: near 1 is linear, and near 10 quadratic. It exits with 1 if any ratio is over 2.
import { runPipeline } from 'tocsin';
import { median, printTable } from './measure.js';

const WORST_RATIO = 2;
const STEPS_PER_SAMPLE = 10_000;
const SAMPLES = 7;

const executors = { instant: async () => ({ confidence: 0.9, summary: 'fine' }) };
const step = (prompt_template: string, name?: string): object => ({ name, executor: 'instant', prompt_template });
const numbers = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const each = (name: string, count: number): object => ({ name, over: numbers(count), max_items: count });

const SHAPES: [name: string, sizes: number[], make: (size: number) => object[]][] = [
  [
    'steps in a row',
    [20, 200, 2000],
    (size) => numbers(size).map((n) => step(n ? `{{ steps.s${n - 1}.summary }}` : 'start', `s${n}`)),
  ],
  ['fan-out', [100, 1000, 10_000], (size) => [{ fan_out: { ...step('{{ item }}'), ...each('f', size) } }]],
  [
    'fan-out over a fan-out, 8 at a time',
    [100, 1000],
    (size) => [
      { fan_out: { ...step('{{ item }}'), ...each('f', size / 2) } },
      { fan_out: { ...step("{{ steps['f/' ~ item].summary }}"), ...each('g', size / 2), max_concurrency: 8 } },
    ],
  ],
  ['loop', [100, 1000], (size) => [{ loop: { ...each('l', size), steps: [step('{{ item }}', 's')] } }]],
];

/** Microseconds of CPU for each step, so that other work on the machine does not count. */
async function sample(steps: object[], size: number): Promise<number> {
  const runs = STEPS_PER_SAMPLE / size;
  const before = process.cpuUsage();
  for (let run = 0; run < runs; run++) {
    const { status } = await runPipeline({ steps }, { executors });
    if (status !== 'completed') throw new Error(`a run ended ${status}`);
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / STEPS_PER_SAMPLE;
}

const rows: (string | number)[][] = [['Pipeline', 'Steps', 'µs of CPU a step', 'Ratio to a tenth the size']];
for (const [shape, sizes, make] of SHAPES) {
  const cases = sizes.map((size) => ({ size, steps: make(size), samples: [] as number[] }));
  // Sizes take turns, so that warming up favours none of them.
  for (let round = 0; round < SAMPLES; round++) {
    for (const { size, steps, samples } of cases) samples.push(await sample(steps, size));
  }
  let smaller: number | undefined;
  for (const { size, samples } of cases) {
    const cost = median(samples);
    if (cost > WORST_RATIO * (smaller ?? Infinity)) process.exitCode = 1;
    rows.push([shape, String(size), cost, smaller === undefined ? '' : cost / smaller]);
    smaller = cost;
  }
}
printTable('The cost of a step', rows);
