import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, sign, type KeyObject } from 'node:crypto';
import { PACKAGE } from '../../base/package.js';
import { textOf, type Frame } from '../remote/frame.js';

export const PROTOCOL = 4;

/** A new Ed25519 private key, as PEM. OpenClaw pairs with this key, and lets only its holder abort our turns. */
export function createDeviceKey(): string {
  return generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
}

export class Device {
  private readonly key: KeyObject;
  private readonly publicKey: string;
  private readonly id: string;

  constructor(pem: string) {
    this.key = createPrivateKey(pem);
    this.publicKey = createPublicKey(this.key).export({ format: 'jwk' }).x ?? '';
    this.id = createHash('sha256').update(Buffer.from(this.publicKey, 'base64url')).digest('hex');
  }

  /** The params of `connect`. They are signed with the gateway's own time, so that our clock need not agree. */
  introduce(challenge: Frame, token: string | undefined, scopes: string[]): Frame {
    const { version } = PACKAGE;
    // OpenClaw knows a fixed list of client ids. The platform is fixed too: a change would need a new pairing.
    const client = { id: 'gateway-client', mode: 'backend', version, platform: 'linux', displayName: 'tocsin' };
    const role = 'operator';
    const nonce = textOf(challenge.nonce);
    const signedAt = typeof challenge.ts === 'number' ? challenge.ts : Date.now();
    const claim = [
      'v3',
      this.id,
      client.id,
      client.mode,
      role,
      scopes.join(','),
      signedAt,
      token,
      nonce,
      client.platform,
      '',
    ];
    const signature = sign(null, Buffer.from(claim.join('|')), this.key).toString('base64url');
    return {
      minProtocol: PROTOCOL,
      maxProtocol: PROTOCOL,
      role,
      scopes,
      caps: ['tool-events'],
      client,
      auth: token === undefined ? undefined : { token },
      device: { id: this.id, publicKey: this.publicKey, signature, signedAt, nonce },
    };
  }
}
