import { startApp } from '../../src/app.js';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { loadConfig } from '../../src/config/load.js';
import { customExecutor } from '../../src/engine/custom-executor.js';
import { clientOf } from './client.js';
import { createSite } from './site.js';
import { until } from './until.js';

/**
 * The whole service inside the test's process, so that its clock can be virtual; storage and sockets are real.
 * `executors` are plain functions that stand in for the executors of those names.
 */
export async function startService({ clock = new VirtualClock(), env = {}, executors = {}, ...contents } = {}) {
  const site = createSite(contents);
  const logged = [];
  const log = Object.fromEntries(
    ['debug', 'info', 'warn', 'error'].map((level) => [
      level,
      (message, fields) => logged.push({ level, message, ...fields }),
    ]),
  );
  /** Waits for a condition while nudging the clock, so that sweeps and pacing get their turns. */
  const eventually = (what, probe, stepMs = 250) =>
    until(what, async () => (await probe()) || void clock.advance?.(stepMs));
  const service = {
    ...clientOf(() => service.app.url),
    app: null,
    site,
    clock,
    logged,
    eventually,
    async start() {
      const standIns = new Map(Object.entries(executors).map(([name, run]) => [name, customExecutor(run)]));
      service.app = await startApp({
        config: loadConfig({ path: site.configFile, env }),
        env,
        clock,
        log,
        executors: standIns,
      });
    },
    async stop() {
      let stopped = false;
      const stopping = service.app.stop().finally(() => (stopped = true));
      await eventually('the service to stop', () => stopped, 2000);
      await stopping;
    },
    async close() {
      await service.stop();
      site.remove();
    },
  };
  await service.start();
  return service;
}
