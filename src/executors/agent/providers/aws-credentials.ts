import { defaultProvider } from '@aws-sdk/credential-provider-node';
import type { Network } from '../../../base/connections.js';
import { messageOf } from '../../../base/text.js';
import { outage } from '../../errors.js';
import type { Provider } from '../directory.js';
import { agentFetch } from '../fetch.js';

type Chain = ReturnType<typeof defaultProvider>;

interface AwsRequest {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query: Record<string, string>;
  method: string;
  headers: Record<string, string>;
  body?: string;
}

const STS_TIMEOUT_MS = 10_000;
/** Each keeps its credentials until they are about to expire. */
const chains = new WeakMap<Network, Chain>();

/** A role is assumed through tocsin's own connections, so that the proxy and the CA apply. */
const handlerOn = (network: Network): object => ({
  async handle({ protocol, hostname, port, path, query, method, headers, body }: AwsRequest) {
    const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}${path}`);
    url.search = new URLSearchParams(query).toString();
    const reply = await agentFetch(network)(url, {
      method,
      headers,
      body,
      signal: AbortSignal.timeout(STS_TIMEOUT_MS),
    });
    const bytes = new Uint8Array(await reply.arrayBuffer());
    return { response: { statusCode: reply.status, headers: Object.fromEntries(reply.headers), body: bytes } };
  },
});

/** Found as every AWS tool finds them: in the environment, a profile, or the role of the pod, the task or the instance. */
export async function awsCredentials({ name, network }: Provider, region: string | undefined): ReturnType<Chain> {
  const chain =
    chains.get(network) ?? defaultProvider({ clientConfig: { region, requestHandler: handlerOn(network) } });
  chains.set(network, chain);
  try {
    return await chain();
  } catch (error) {
    const cure = `give tocsin a role, or set providers.${name}.api_key or access_key_id`;
    throw outage(`without AWS credentials (${cure}): ${messageOf(error)}`);
  }
}
