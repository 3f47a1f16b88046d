import type { CallError } from '../../engine/executor.js';
import { outage, notSentError } from '../errors.js';
import { countOf, fieldsOf, textOf, type Frame } from '../remote/frame.js';
import { PROTOCOL } from './device.js';

export function isAboutToken(error: Frame): boolean {
  return textOf(fieldsOf(error.details).code).startsWith('AUTH_');
}

/** An error that OpenClaw gave before it accepted anything, with the cure where there is one. */
export function explainConnectError(label: string, error: Frame): CallError {
  const details = fieldsOf(error.details);
  const reason = textOf(error.message) || textOf(details.code) || textOf(error.code) || 'no reason given';
  if (details.code === 'PAIRING_REQUIRED') {
    const wanted = details.reason === 'scope-upgrade' ? 'approve more rights for tocsin' : 'pair with tocsin';
    const command = details.requestId ? `approve ${textOf(details.requestId)}` : 'list';
    return notSentError(`${label} has yet to ${wanted}. On its host, run: openclaw devices ${command}`);
  }
  if (details.code === 'PROTOCOL_MISMATCH') {
    const theirs = countOf(details.expectedProtocol);
    const older = theirs > PROTOCOL ? 'tocsin' : 'OpenClaw';
    return notSentError(
      `${label} speaks protocol ${theirs || 'unknown'} and tocsin speaks ${PROTOCOL}. Upgrade ${older}`,
    );
  }
  if (details.code === 'MISSING_SCOPE') return missingScope(label, textOf(details.missingScope));
  if (isAboutToken(error)) {
    return notSentError(
      `${label} refused to sign us in (${reason}). Set executors.openclaw.token to its gateway.auth.token`,
    );
  }
  if (error.retryable === true || error.code === 'UNAVAILABLE') {
    return outage(`${label} is not taking calls: ${reason}`, countOf(error.retryAfterMs) || undefined);
  }
  return notSentError(`${label} refused the call: ${reason}`);
}

export function missingScope(label: string, scope: string): CallError {
  const need = scope === 'operator.admin' ? 'a step that sets `model`' : 'every step';
  return notSentError(
    `${label} did not grant the scope ${scope}, which ${need} needs. On its host, find tocsin with ` +
      '`openclaw devices list` and approve its request',
  );
}
