import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startShop } from '../demo/shop.js';
import { startDemoService, type DemoService } from '../demo/stage.js';
import { Story } from '../demo/story.js';
import { painter, print, safe } from '../terminal.js';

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
  print(`This is the real service, with sample alerts, scripted agents, and a scripted cluster and Prometheus: no model is
asked, and nothing is sent to Slack. Its pipelines and database are in
${dir} until you press Ctrl-C.

Open the console, signed in:
  ${paint(['bold', 'cyan'], `${stage.app.url}/#token=${stage.operatorToken}`)}
`);
  await new Story(stage, (alert, news) => print(`${paint('bold', alert.padEnd(14))} ${safe(news)}`), signal).play();
  print('\nThat is the whole story. Look around, then press Ctrl-C, and start your own with `tocsin init`.');
}
