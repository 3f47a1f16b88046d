// Whose certificates are trusted, and what to do about one that is not.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type SecureContext, type SecureContextOptions } from 'node:tls';
import { decodeFile, readSmallFile } from '../small-file.js';
import { messageOf } from '../text.js';

/** In PEM. `ca` is trusted besides the others, and `cert` and `key` are the client's own. */
export type TlsFiles = Pick<SecureContextOptions, 'cert' | 'key'> & { ca?: string };

const PEM = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const CURES: [RegExp, string][] = [
  [
    /SELF_SIGNED_CERT|^UNABLE_TO_(?:GET_ISSUER|VERIFY_LEAF)|^CERT_(?:UNTRUSTED|SIGNATURE_FAILURE)$/,
    'put the certificate of the CA that signed it in the file that tls.ca_file names',
  ],
  [/^CERT_(?:HAS_EXPIRED|NOT_YET_VALID)$/, "renew the certificate, or correct this machine's clock"],
  [/^ERR_TLS_CERT_ALTNAME_INVALID$/, 'use a host name that the certificate lists, or have it list this one'],
];

/** Undefined unless this is the code of a certificate that was refused. */
export function certificateCure(code: unknown): string | undefined {
  return CURES.find(([pattern]) => pattern.test(String(code)))?.[1];
}

/** The certificates in a PEM or DER file, as PEM. Throws an error that says what is wrong with the file. */
export function readCertificates(path: string): string[] {
  const bytes = readSmallFile(path);
  try {
    return (decodeFile(bytes).match(PEM) ?? [bytes]).map((each) => new X509Certificate(each).toString());
  } catch (error) {
    throw new Error(`the file ${path} holds no certificate, or a damaged one`, { cause: error });
  }
}

/** Node's own CAs, and those in `caFile`. The file is looked at for each connection, so a new CA needs no restart. */
export class Trust {
  private built: { from: Buffer | null; context: SecureContext } | undefined;

  constructor(
    private readonly caFile: string | undefined,
    private readonly own: TlsFiles = {},
  ) {}

  with(own: TlsFiles): Trust {
    return new Trust(this.caFile, own);
  }

  /** Undefined where Node's defaults will do. */
  context(): SecureContext | undefined {
    const { caFile, own } = this;
    if (!caFile && !own.ca && !own.cert) return undefined;
    try {
      const from = caFile ? readSmallFile(caFile) : null;
      if (this.built && (!from || this.built.from?.equals(from))) return this.built.context;
      // A `ca` replaces Node's own list, so that is named again.
      const ca = [...nodeCertificates(), ...(caFile ? readCertificates(caFile) : []), ...(own.ca ? [own.ca] : [])];
      this.built = { from, context: secureContextOf({ ...own, ca }) };
    } catch (error) {
      // While the file is being replaced, what it last held still counts.
      if (!this.built) throw error;
    }
    return this.built.context;
  }
}

export function secureContextOf(files: Pick<SecureContextOptions, 'ca' | 'cert' | 'key'>): SecureContext {
  try {
    // A company often hands out its issuing CA without the root above it.
    return createSecureContext({ ...files, allowPartialTrustChain: true });
  } catch (error) {
    const cure = 'they must be a pair, in PEM, and the key must have no passphrase';
    throw new Error(`the client certificate and its key cannot be used (${messageOf(error)}); ${cure}`, {
      cause: error,
    });
  }
}

function nodeCertificates(): string[] {
  try {
    return [...rootCertificates, readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8')];
  } catch {
    // It is not set, or Node has warned of it at start.
    return [...rootCertificates];
  }
}
