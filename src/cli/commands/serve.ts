import { type App, startApp } from '../../app.js';
import { messageOf } from '../../base/text.js';
import { envOf, loadConfig } from '../../config/load.js';
import type { Config } from '../../config/types.js';
import { approvalGaps } from '../doctor/approval-gaps.js';
import { entryGaps, gaps, providerGaps } from '../doctor/gaps.js';
import { priceGaps } from '../doctor/price-gaps.js';
import { LoadError } from '../../base/yaml/problems.js';
import { reloadUnasked } from '../../worker/pipelines/reload.js';
import type { CommonOptions } from '../command.js';
import { limitGarbage } from '../heap.js';
import { pipelinesDir } from '../offline.js';
import { leaveWasmUnoptimised, limitInlining } from '../optimiser.js';
import { welcome } from '../welcome.js';

export async function serve(options: CommonOptions): Promise<void> {
  limitGarbage();
  leaveWasmUnoptimised();
  limitInlining();
  const { env } = process;
  const config = loadConfig({ path: options.config, env });
  const starting = startApp({
    config,
    env,
    warnings: (pipelines) => [
      ...gaps(config, pipelines, env).map(
        ({ detail, cure }) => `${detail}. Other pipelines are not affected; ${cure}.`,
      ),
      ...[
        ...providerGaps(config, pipelines),
        ...entryGaps(config, pipelines),
        ...priceGaps(config, pipelines),
        ...approvalGaps(config, pipelines, envOf(config, env)),
      ].map(({ detail, cure }) => `${detail}; ${cure}.`),
    ],
  });
  handleSignals(starting);
  const app = await starting.catch((error: unknown) => throwWithCure(error, config));
  app.service.log.info(`listening on ${app.url}`, { url: app.url });
  if (app.tokenFiles) console.error(welcome(app, app.tokenFiles));
  if (Object.values(config.sources).some((entries) => entries.length > 0)) void loadSources(app);
}

/** The Kubernetes client takes a second to load, which the first alert's evidence should not wait for. */
async function loadSources({ executors, service: { log } }: App): Promise<void> {
  try {
    await executors.get('tool')?.preload?.();
    log.info('the sources are loaded');
  } catch (error) {
    log.warn('a source cannot be loaded', { error: messageOf(error) });
  }
}

/** The two slips of a first start: the wrong folder, and a port that is taken. */
function throwWithCure(error: unknown, config: Config): never {
  if (error instanceof LoadError) pipelinesDir(config);
  const { cause } = error as { cause?: NodeJS.ErrnoException };
  if (cause?.code !== 'EADDRINUSE') throw error;
  const cure = 'stop what listens there, or change server.port (TOCSIN_PORT in the starter config)';
  throw new Error(`${messageOf(error)}; ${cure}`, { cause: error });
}

/** Listens from before the start has ended, since SIGHUP would otherwise kill the process. */
function handleSignals(starting: Promise<App>): void {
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
  process.on('SIGHUP', () => void Promise.allSettled([starting.then((app) => reloadUnasked(app, 'signal'))]));
  // A stray promise in a plugin or a library must not stop the intake.
  process.on('unhandledRejection', (error) => {
    void Promise.allSettled([starting.then((app) => app.service.log.error(`unhandled: ${messageOf(error)}`))]);
  });
}
