import { messageOf } from '../../base/text.js';
import type { CallError } from '../../engine/executor.js';
import { outage, notSentError } from '../errors.js';
import { fieldsOf, listOf, textOf } from '../remote/frame.js';
import { handshake, labelOf, type Endpoint } from '../remote/handshake.js';
import type { HealthRecord } from '../remote/health.js';
import { Connection } from './connection.js';
import { createDeviceKey, Device } from './device.js';
import { explainConnectError, isAboutToken, missingScope } from './connect-errors.js';

/** `admin` is needed only to choose a model. */
export type Access = 'write' | 'admin';

/** Gets the stored key, or stores the one that `create` makes. */
export type DeviceKeyStore = (create: () => string) => Promise<string>;

const SCOPES = { write: ['operator.write'], admin: ['operator.write', 'operator.admin'] };
// Ten bad tokens in a minute make OpenClaw lock our address out for five.
const BAD_TOKEN_PAUSE_MS = 30_000;

/** Keeps one connection for each kind of access, so that steps without a model go on while admin awaits approval. */
export class Connector {
  readonly label: string;
  private readonly open = new Map<Access, Connection>();
  private readonly opening = new Map<Access, Promise<Connection>>();
  private readonly closing = new AbortController();
  private device: Device | undefined;
  private badToken: { error: CallError; until: number } | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly token: () => string | undefined,
    private readonly deviceKey: DeviceKeyStore,
    private readonly health: HealthRecord,
  ) {
    this.label = labelOf(endpoint);
  }

  /** The open connection, or a new one that all who ask meanwhile share. */
  async connect(access: Access): Promise<Connection> {
    const open = this.open.get(access);
    if (open?.isOpen) return open;
    let opening = this.opening.get(access);
    if (!opening) {
      opening = this.dial(access).finally(() => this.opening.delete(access));
      this.opening.set(access, opening);
    }
    const connection = await opening;
    this.open.set(access, connection);
    return connection;
  }

  /** A connection of the caller's own. */
  async dial(access: Access): Promise<Connection> {
    try {
      return await this.signIn(SCOPES[access]);
    } catch (error) {
      if (!this.closing.signal.aborted) this.health.down(error);
      throw error;
    }
  }

  close(): void {
    this.closing.abort(new Error('tocsin is stopping'));
    for (const connection of this.open.values()) connection.close();
  }

  private async signIn(scopes: string[]): Promise<Connection> {
    const { label, endpoint } = this;
    const token = this.token();
    if (this.closing.signal.aborted) throw notSentError(`${label} was not dialled: tocsin is stopping`);
    if (this.badToken && endpoint.clock.monotonic() < this.badToken.until) throw this.badToken.error;
    const device = (this.device ??= await this.loadDevice());
    const { socket, reply } = await handshake(
      endpoint,
      (challenge) => device.introduce(challenge, token, scopes),
      this.closing.signal,
    );
    if (reply.ok !== true) {
      socket.close();
      const error = explainConnectError(label, fieldsOf(reply.error));
      if (isAboutToken(fieldsOf(reply.error)))
        this.badToken = { error, until: endpoint.clock.monotonic() + BAD_TOKEN_PAUSE_MS };
      throw error;
    }
    // A sign-in can succeed without granting the scopes that were asked for.
    const hello = fieldsOf(reply.payload);
    const granted = listOf(fieldsOf(hello.auth).scopes);
    const missing = granted.includes('operator.admin') ? undefined : scopes.find((scope) => !granted.includes(scope));
    if (missing) {
      socket.close();
      throw missingScope(label, missing);
    }
    this.health.up(`connected to ${label}, version ${textOf(fieldsOf(hello.server).version) || 'unknown'}`);
    return new Connection(socket, hello, (reason) => this.health.lost(label, reason));
  }

  private async loadDevice(): Promise<Device> {
    try {
      return new Device(await this.deviceKey(createDeviceKey));
    } catch (error) {
      throw outage(`cannot load the device key for ${this.label}: ${messageOf(error)}`);
    }
  }
}
