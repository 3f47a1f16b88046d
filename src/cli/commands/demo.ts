import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HISTORY, HISTORY_PIPELINE } from '../demo/history.js';
import { startShop } from '../demo/shop.js';
import { startDemoService, type DemoService } from '../demo/stage.js';
import { Story } from '../demo/story.js';
import { painter, print, safe, shellWord } from '../terminal.js';

/** `tocsin demo`. It runs until it is interrupted, and leaves nothing behind. */
export async function demo({ port }: { port: number }): Promise<void> {
  const leaving = new AbortController();
  const left = once(leaving.signal, 'abort');
  const leave = (): void => leaving.abort();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, leave);
  process.stdout.on('error', leave);
  // The user's proxy could not reach the scripted shop.
  process.env.no_proxy = process.env.NO_PROXY = '*';

  const dir = mkdtempSync(join(tmpdir(), 'tocsin-demo-'));
  process.on('exit', () => rmSync(dir, { recursive: true, force: true }));
  const shop = await startShop(Date.now);
  let stage: DemoService | undefined;
  try {
    stage = await startDemoService(dir, shop, port);
    await present(stage, dir, leaving.signal);
    await left;
  } catch (error) {
    if (!leaving.signal.aborted) throw error;
  } finally {
    leave();
    await stage?.app.stop();
    await shop.close();
  }
}

async function present(stage: DemoService, dir: string, signal: AbortSignal): Promise<void> {
  const paint = painter();
  const story = new Story(stage, (alert, news) => print(`${paint('bold', alert.padEnd(14))} ${safe(news)}`), signal);
  const pipeline = join(dir, 'pipelines', `${HISTORY_PIPELINE}.yaml`);
  // `tocsin` may not be on the path yet.
  const replay = ['node', process.argv[1] ?? '', 'replay', pipeline, '--config', join(dir, 'tocsin.yaml')];
  print(`This is the real service, with sample alerts, scripted agents, and a scripted cluster and Prometheus: no model is
asked, and nothing is sent to Slack. Its pipelines and database are in
${dir} until you press Ctrl-C.

Open the console, signed in:
  ${paint(['bold', 'cyan'], `${stage.app.url}/#token=${stage.operatorToken}`)}
`);
  await story.playHistory();
  print(`It comes with ${HISTORY.length} past incidents, whose answers and marks are scripted too. To see what they have earned:
  1. Look at the track record: Pipelines, then ${HISTORY_PIPELINE}, in the console.
  2. Change confidence_threshold from 0.75 to 0.9 in ${pipeline}
  3. In another terminal, replay the past incidents with it:
     ${paint(['bold', 'cyan'], replay.map(shellWord).join(' '))}
`);
  await story.play();
  print('\nThat is the whole story. Look around, then press Ctrl-C, and start your own with `tocsin init`.');
}
