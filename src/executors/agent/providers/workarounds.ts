// A model's name does not say what its server accepts: a deployment or a gateway may call it anything. So these are
// taken up only when a refusal asks for them.
import { APICallError } from 'ai';
import type { ModelRequest, Target } from './request.js';

interface Rule {
  refusal: RegExp;
  applies?: (target: Target, request: ModelRequest) => boolean;
  /** For `doctor`. */
  effect: string;
}

const isCompatible = ({ provider }: Target): boolean => provider.type === 'openai_compatible';
const speaksChat = (target: Target): boolean => isCompatible(target) || target.provider.type === 'azure';
const setsEffort = ({ options }: Target): boolean => 'reasoning_effort' in options || 'reasoningEffort' in options;

/** The first that fits is tried. */
export const WORKAROUNDS = {
  noReasoning: {
    refusal: /reasoning_effort to \W*none/,
    applies: (target) => isCompatible(target) && !setsEffort(target),
    effect: 'its reasoning is turned off when it has tools, which a provider of type openai or azure avoids',
  },
  responsesApi: { refusal: /v1\/responses/, applies: speaksChat, effect: 'it is asked through the Responses API' },
  noEncryptedReasoning: { refusal: /encrypted content is not supported/i, effect: 'it is not asked for its reasoning' },
  alwaysReasoningContent: {
    refusal: /missing \W*reasoning_content|reasoning_content[^.]{0,40}(missing|must be passed back)/i,
    applies: isCompatible,
    effect: 'each of its turns goes back with a reasoning_content',
  },
  noReasoningContent: {
    refusal: /reasoning_content|reasoning_details|thinking_blocks/,
    applies: isCompatible,
    effect: 'its reasoning is not sent back',
  },
  noCaching: {
    refusal: /cache_control|cachePoint|prompt.cach|content\W+(must|should) be a (valid )?string/i,
    effect: 'its prompts are not marked for caching',
  },
  maxCompletionTokens: {
    refusal: /use \W*max_completion_tokens/i,
    applies: isCompatible,
    effect: 'its max_tokens is sent as max_completion_tokens',
  },
  // Not the default, since a turn with signed reasoning may have to go back block for block.
  noBlankText: {
    refusal: /must contain non-whitespace text|text field in the ContentBlock.{0,80} is blank/,
    effect: 'blank text in its replies is not sent back',
  },
  noSystemRole: {
    refusal: /system (role|messages?)[^.]{0,20} not supported|support system messages|instruction is not enabled/i,
    effect: "the agent's instructions are put before the prompt",
  },
  // Servers refuse it in too many wordings to list.
  noAnswerSchema: {
    refusal: /^/,
    applies: (_, { responseFormat }) => responseFormat?.type === 'json',
    effect: 'it is not held to a JSON schema when it restates an answer',
  },
  plainSchemas: {
    refusal: /schema|function_declarations|function\.parameters/i,
    applies: ({ provider }) => provider.type !== 'google',
    effect: "its tools' schemas are simplified",
  },
} satisfies Record<string, Rule>;

export type Workaround = keyof typeof WORKAROUNDS;

/** It is small models that cannot write JSON when told to, and those run on compatible servers. */
export function takesAnswerSchema(target: Target): boolean {
  return isCompatible(target) && !target.workarounds.has('noAnswerSchema');
}

function isRefusal(error: unknown): error is APICallError {
  return APICallError.isInstance(error) && [400, 403, 404, 422, 500].includes(error.statusCode ?? 0);
}

/** One that the error asks for, and that the request did not have. */
export function workaroundFor(error: unknown, target: Target, request: ModelRequest): Workaround | undefined {
  if (!isRefusal(error)) return undefined;
  const said = error.responseBody ?? error.message;
  return (Object.entries(WORKAROUNDS) as [Workaround, Rule][]).find(
    ([name, { refusal, applies }]) =>
      !target.workarounds.has(name) && (applies?.(target, request) ?? true) && refusal.test(said),
  )?.[0];
}
