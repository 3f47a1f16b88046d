// Where traces go, by OpenTelemetry's standard variables.
import type { Network } from '../../base/connections.js';
import { decodeFile, readSmallFile } from '../../base/small-file.js';
import type { Env } from '../../base/variables.js';

function wantsTraces(env: Env): boolean {
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return false;
  if (env.OTEL_TRACES_EXPORTER) return env.OTEL_TRACES_EXPORTER.includes('otlp');
  return Boolean(env.OTEL_EXPORTER_OTLP_ENDPOINT) || Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
}

/** Null while traces are off. An exporter that is given its connections no longer reads the TLS variables itself. */
export function tracesTarget(env: Env, network: Network): { url: URL | null; network: Network } | null {
  if (!wantsTraces(env)) return null;
  const setting = (name: string): string =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`] || '';
  const file = (name: string): string | undefined => {
    try {
      return decodeFile(readSmallFile(setting(name)));
    } catch {
      // Traces must not stop the start. The export then fails, which is logged.
      return undefined;
    }
  };
  const tls = { ca: file('CERTIFICATE'), cert: file('CLIENT_CERTIFICATE'), key: file('CLIENT_KEY') };
  return { url: URL.parse(setting('ENDPOINT')), network: network.withTls(tls) };
}
