import { type App, startApp } from '../app.js';
import { messageOf } from '../base/text.js';
import { loadConfig } from '../config/load.js';
import type { CommonOptions } from './main.js';
import { gaps, welcome } from './welcome.js';

export async function serve(options: CommonOptions): Promise<void> {
  const { env } = process;
  const starting = startApp({ config: loadConfig({ path: options.config, env }), env });
  obeySignals(starting);
  const app = await starting;
  for (const gap of gaps(app)) app.service.log.warn(gap);
  app.service.log.info(`listening on ${app.url}`, { url: app.url });
  if (app.tokenFiles) console.error(welcome(app, app.tokenFiles));
}

/** Listens from before the start has ended, since SIGHUP would otherwise kill the process. */
function obeySignals(starting: Promise<App>): void {
  let stopping = false;
  const stop = async (signal: string): Promise<void> => {
    // npm passes a terminal's Ctrl-C on, so it comes twice.
    if (stopping) return;
    stopping = true;
    const app = await starting;
    app.service.log.info(`stopping on ${signal}`);
    await app.stop();
    app.service.log.info('stopped');
    // A plugin may have left a timer or a socket open.
    process.stdout.write('', () => process.exit(0));
  };
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, () => {
      stop(signal).catch((error: unknown) => {
        console.error(messageOf(error));
        process.exit(1);
      });
    });
  }
  // The catalog logs what came of it.
  process.on('SIGHUP', () => void Promise.allSettled([starting.then((app) => app.catalog.reload('SIGHUP'))]));
  // A stray promise in a plugin or a library, or a log that cannot be written, must not stop the intake.
  process.on('unhandledRejection', (error) => {
    void Promise.allSettled([starting.then((app) => app.service.log.error(`unhandled: ${messageOf(error)}`))]);
  });
  process.stdout.on('error', () => undefined);
}
