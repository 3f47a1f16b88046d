// The size and rate limits that Slack documents, for the stand-in to enforce.

/** Slack's own total is not published; this is the least that it has been seen to refuse. */
const BLOCKS_CHARS = 11_000;

const PER_MINUTE = {
  'chat.postMessage': 300,
  'chat.update': 50,
  'chat.postEphemeral': 100,
  'conversations.history': 50,
  'conversations.replies': 50,
  'conversations.list': 20,
  'usergroups.users.list': 20,
  'apps.connections.open': 50,
  'files.getUploadURLExternal': 100,
  'files.completeUploadExternal': 100,
};

const within = (text, most) => typeof text === 'string' && text.length >= 1 && text.length <= most;
const isText = (object, most) => ['mrkdwn', 'plain_text'].includes(object?.type) && within(object.text, most);
const counted = (list, most) => Array.isArray(list) && list.length >= 1 && list.length <= most;

const isButton = ({ type, text, value = '-', url = '-', action_id }) =>
  type === 'button' &&
  text?.type === 'plain_text' &&
  isText(text, 75) &&
  within(value, 2000) &&
  within(url, 3000) &&
  within(action_id, 255);

const BLOCKS = {
  divider: () => true,
  image: ({ alt_text, image_url, slack_file }) => within(alt_text, 2000) && !image_url !== !slack_file,
  header: ({ text }) => text?.type === 'plain_text' && isText(text, 150),
  section: ({ text, fields }) =>
    fields ? counted(fields, 10) && fields.every((field) => isText(field, 2000)) : isText(text, 3000),
  context: ({ elements }) => counted(elements, 10) && elements.every((element) => isText(element, 3000)),
  actions: ({ elements }) =>
    counted(elements, 25) &&
    elements.every(isButton) &&
    new Set(elements.map((button) => button.action_id)).size === elements.length,
};

/** The error that Slack gives for this message, if any. */
export function payloadError({ text = '', blocks = [] }, isUpdate = false) {
  if (!text && blocks.length === 0) return 'no_text';
  if (text.length > (isUpdate ? 4000 : 40_000)) return 'msg_too_long';
  if (blocks.length > 50 || !blocks.every((block) => BLOCKS[block.type]?.(block))) return 'invalid_blocks';
  return JSON.stringify(blocks).length > BLOCKS_CHARS ? 'msg_blocks_too_long' : null;
}

export function textObjects(blocks) {
  return blocks.flatMap((block) =>
    block.type === 'actions' ? [] : [block.text ?? [], block.fields ?? [], block.elements ?? []].flat(),
  );
}

/** Whom Slack would notify: user and group ids, `here`, `channel` and `everyone`. */
export function mentionsIn({ text, blocks }) {
  const marked = textObjects(blocks).filter(({ type }) => type === 'mrkdwn');
  const written = [text, ...marked.map((object) => object.text)].join('\n');
  const parsed = marked.filter(({ verbatim }) => !verbatim).map((object) => object.text);
  const found = [
    ...written.matchAll(/<(?:@(?=[UW])|!subteam\^|!(?=here|channel|everyone))(\w+)/g),
    ...parsed.join('\n').matchAll(/@(here|channel|everyone)\b/g),
  ];
  return [...new Set(found.map((match) => match[1]))];
}

/** Gives the seconds to wait, or 0 after counting the call. A channel takes one post a second, with no burst. */
export function rateLimiter(clock) {
  const calls = new Map();
  const wait = (key, most, windowMs) => {
    const recent = (calls.get(key) ?? []).filter((at) => at > clock.now() - windowMs);
    calls.set(key, recent);
    return recent.length < most ? 0 : Math.ceil((recent[0] + windowMs - clock.now()) / 1000);
  };
  return (method, channel) => {
    const limits = [[method, PER_MINUTE[method] ?? Infinity, 60_000]];
    if (method === 'chat.postMessage') limits.push([channel, 1, 1000]);
    const seconds = Math.max(...limits.map((limit) => wait(...limit)));
    if (seconds === 0) for (const [key] of limits) calls.get(key).push(clock.now());
    return seconds;
  };
}
