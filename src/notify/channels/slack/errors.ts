// Sorts Slack's errors by what to do about them.
import { WebAPIHTTPError, WebAPIPlatformError, WebAPIRateLimitedError, WebAPIRequestError } from '@slack/web-api';
import { connectErrorIn } from '../../../base/network/connect-error.js';
import { messageOf } from '../../../base/text.js';

const CODES = {
  /** Nothing was done; wait and try again. */
  busy: /^(?:rate_?limited|service_unavailable|request_timeout|org_login_required|team_added_to_org)$/,
  /** It may have been done, so look before sending it again. */
  unsure: /^(?:internal_error|fatal_error)$/,
  payload: /^(?:invalid_blocks\w*|msg_blocks_too_long|msg_too_long|no_text|metadata_too_large|invalid_metadata\w*)$/,
  /** The channel takes posts, but not this reply. */
  thread:
    /^(?:thread_not_found|invalid_thread_ts|cannot_reply_to_message|restricted_action_(?:thread_locked|non_threadable_channel))$/,
  channel: /^(?:channel_not_found|not_in_channel|is_archived|is_inactive|restricted_action\w*|ekm_access_denied)$/,
  /** No message will be taken until someone mends the app or the workspace. */
  credentials:
    /^(?:invalid_auth|not_authed|token_revoked|token_expired|account_inactive|missing_scope|not_allowed_token_type|no_permission|access_denied|accesslimited|team_access_not_granted|enterprise_is_restricted|two_factor_setup_required|message_limit_exceeded)$/,
  /** The message can no longer be edited. */
  gone: /^(?:message_not_found|cant_update_message|edit_window_closed)$/,
};

/** `other` is an error code that is not listed. */
type FaultKind = keyof typeof CODES | 'other';

/** Its message is a short code or a connection's fault, and never holds a URL or the text of a reply. */
export class SlackFault extends Error {
  override readonly name = 'SlackFault';

  constructor(
    readonly kind: FaultKind,
    code: string,
    readonly retryAfterMs: number | null = null,
  ) {
    super(code);
  }

  /** Slack is down or busy, and nothing is known to be wrong with the request. */
  get isTransient(): boolean {
    return this.kind === 'busy' || this.kind === 'unsure';
  }
}

/** Slack itself answers 200, so any other 4xx is from a proxy or a wrong `api_url`, and no message is to blame. */
function kindOfStatus(status: number): FaultKind {
  if (status === 400 || status === 413) return 'payload';
  return status >= 500 || status === 408 ? 'unsure' : 'credentials';
}

export function faultOf(error: unknown): SlackFault {
  if (error instanceof SlackFault) return error;
  if (error instanceof WebAPIRateLimitedError)
    return new SlackFault('busy', 'ratelimited', Math.max(1, error.retryAfter) * 1000);
  if (error instanceof WebAPIHTTPError)
    return new SlackFault(kindOfStatus(error.statusCode), `HTTP ${error.statusCode}`);
  if (error instanceof WebAPIPlatformError) {
    const { error: code, response_metadata } = error.data;
    // A proxy's error page arrives as the code.
    if (typeof code !== 'string' || !/^\w{1,80}$/.test(code)) return new SlackFault('unsure', 'an unreadable reply');
    const kind = Object.entries(CODES).find(([, pattern]) => pattern.test(code))?.[0] ?? 'other';
    const seconds = response_metadata?.retryAfter;
    return new SlackFault(kind as FaultKind, code, seconds ? seconds * 1000 : null);
  }
  const unconnected = connectErrorIn(error instanceof WebAPIRequestError ? error.original : error);
  if (unconnected) return new SlackFault('busy', unconnected.cure ? unconnected.message : unconnected.code);
  if (!(error instanceof WebAPIRequestError)) {
    const withoutUrl = messageOf(error).replace(/\s*\(url.*/s, '');
    return new SlackFault('unsure', withoutUrl.slice(0, 100));
  }
  const { code = 'no answer' } = Object(error.original.cause) as { code?: string };
  return new SlackFault('unsure', code);
}
