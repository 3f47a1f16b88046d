// The stand-in's channels, messages and groups, and the Web API methods over them.
import { mentionsIn, payloadError, textObjects } from './slack-rules.js';

export const TEAM = 'T0HOME';
export const SCOPES = [
  'chat:write',
  'app_mentions:read',
  'channels:history',
  'groups:history',
  'channels:read',
  'groups:read',
  'usergroups:read',
  'files:write',
];

const NEEDS = {
  'chat.postMessage': 'chat:write',
  'chat.update': 'chat:write',
  'chat.postEphemeral': 'chat:write',
  'conversations.history': 'channels:history',
  'conversations.replies': 'channels:history',
  'conversations.list': 'channels:read',
  'usergroups.users.list': 'usergroups:read',
  'files.getUploadURLExternal': 'files:write',
  'files.completeUploadExternal': 'files:write',
};

const isMarking = ({ action_id }) => ['right', 'wrong', 'cause'].includes(action_id);

class Message {
  /** What it showed before each edit. */
  earlier = [];

  constructor(fields) {
    Object.assign(this, fields);
    // A mention that an edit adds notifies nobody, and neither does one of the whole channel from a thread.
    this.notified = mentionsIn(this).filter((whom) => !this.thread_ts || !/^(?:here|channel|everyone)$/.test(whom));
  }

  /** The markup that a reader sees. */
  get body() {
    return this.blocks.length > 0
      ? textObjects(this.blocks)
          .map(({ text }) => text)
          .join('\n')
      : this.text;
  }

  get image() {
    return this.blocks.find(({ type }) => type === 'image');
  }

  get actions() {
    return this.blocks.flatMap(({ type, elements }) => (type === 'actions' ? elements : []));
  }

  /** The labels of those that do not mark a verdict. */
  get buttons() {
    return this.actions.filter((action) => !isMarking(action)).map(({ text }) => text.text);
  }

  get markButtons() {
    return this.actions.filter(isMarking).map(({ text }) => text.text);
  }
}

function pageOf(items, { cursor = 0, limit = 100 }) {
  const end = Number(cursor) + Number(limit);
  return [items.slice(Number(cursor), end), { next_cursor: end < items.length ? String(end) : '' }];
}

export class Workspace {
  /** Oldest first, each as it stands now. */
  messages = [];
  /** What one person alone was shown: `{ user, text }`. */
  ephemerals = [];
  channels = [];
  /** The dialogs that were opened: `{ trigger_id, view }`. */
  dialogs = [];
  /** Uploads by id: `{ filename, length, bytes, isComplete }`. */
  files = new Map();
  /** While it is true, Slack has not finished processing any upload, and no block can show one. */
  isProcessingFiles = false;

  constructor(clock, { channels, groups = {}, scopes = SCOPES }) {
    Object.assign(this, { clock, groups, scopes: [...scopes], anyChannel: !channels });
    for (const [name, traits] of Object.entries(channels ?? {})) this.addChannel(name, traits);
  }

  addChannel(name, traits = {}) {
    const channel = {
      id: `C0${this.channels.length + 1}`,
      name,
      is_member: true,
      is_private: false,
      is_archived: false,
      ...traits,
    };
    this.channels.push(channel);
    return channel;
  }

  /** By id or by name. Change `is_member` or `is_archived` on it at will. */
  channel(wanted) {
    const name = wanted.replace(/^#/, '');
    const known = this.channels.find((channel) => channel.id === wanted || channel.name === name);
    return known ?? (this.anyChannel ? this.addChannel(name, /^[CG][A-Z0-9]+$/.test(name) ? { id: name } : {}) : null);
  }

  /** An error's code, or the fields of a good answer. */
  call(method, args) {
    if (NEEDS[method] && !this.scopes.includes(NEEDS[method])) return 'missing_scope';
    if (!this.methods[method]) return 'unknown_method';
    const isShowable = (id) => this.files.get(id)?.isComplete && !this.isProcessingFiles;
    if (args.blocks?.some(({ slack_file }) => slack_file && !isShowable(slack_file.id))) return 'invalid_blocks';
    if (!/^chat\.|history|replies/.test(method)) return this.methods[method](args);
    const channel = this.channel(args.channel ?? '');
    const takesName = method.startsWith('chat.post') && !channel?.is_private;
    if (!channel || (channel.id !== args.channel && !takesName)) return 'channel_not_found';
    if (channel.is_archived && method.startsWith('chat.'))
      return method === 'chat.update' ? 'is_inactive' : 'is_archived';
    if (!channel.is_member) return channel.is_private ? 'channel_not_found' : 'not_in_channel';
    return this.methods[method](args, channel);
  }

  /** What is posted to an `upload_url`. */
  receiveFile(id, bytes) {
    const file = this.files.get(id);
    if (file?.length !== bytes.length) return 400;
    file.bytes = bytes;
    return {};
  }

  private at(channel, ts) {
    return this.messages.findLast((message) => message.channel === channel.id && message.ts === ts);
  }

  private read(messages, args) {
    const [page, response_metadata] = pageOf(
      messages.filter(({ ts }) => Number(ts) > Number(args.oldest ?? 0)),
      args,
    );
    const seen = page.map(({ ts, text, metadata }) => ({
      ts,
      text,
      bot_id: 'B0TOCSIN',
      metadata: args.include_all_metadata === 'true' ? metadata : { event_type: metadata?.event_type },
    }));
    return { messages: seen, response_metadata };
  }

  private posts = 0;

  private readonly methods = {
    'auth.test': () => ({ team: 'Stand-in', team_id: TEAM, user: 'tocsin', user_id: 'U0TOCSIN', bot_id: 'B0TOCSIN' }),
    'chat.postMessage': (args, channel) => {
      const { text = '', blocks = [], metadata, thread_ts = null } = args;
      const error = payloadError(args) ?? (thread_ts && !this.at(channel, thread_ts) ? 'thread_not_found' : null);
      if (error) return error;
      const at = this.clock.now();
      const ts = `${Math.floor(at / 1000)}.${String(++this.posts).padStart(6, '0')}`;
      const place = { channel: channel.id, channelName: `#${channel.name}`, ts, thread_ts, at };
      this.messages.push(new Message({ ...place, text, blocks, metadata, broadcast: args.reply_broadcast === 'true' }));
      return { channel: channel.id, ts };
    },
    'chat.update': (args, channel) => {
      const message = this.at(channel, args.ts);
      const error = message ? payloadError(args, true) : 'message_not_found';
      if (error) return error;
      message.earlier.push(message.body);
      Object.assign(message, { text: args.text ?? '', blocks: args.blocks ?? [] });
      return { channel: channel.id, ts: args.ts };
    },
    'chat.postEphemeral': ({ user, text, thread_ts }) => (
      this.ephemerals.push({ user, text, thread_ts }),
      { message_ts: '1.000001' }
    ),
    'conversations.history': (args, { id }) =>
      this.read(
        this.messages.filter((each) => each.channel === id && (!each.thread_ts || each.broadcast)).reverse(),
        args,
      ),
    'conversations.replies': (args, channel) =>
      this.at(channel, args.ts)
        ? this.read(
            this.messages.filter((each) => each.channel === channel.id && [each.ts, each.thread_ts].includes(args.ts)),
            args,
          )
        : 'thread_not_found',
    'conversations.list': (args) => {
      const withPrivate = args.types?.includes('private_channel');
      if (withPrivate && !this.scopes.includes('groups:read')) return 'missing_scope';
      const visible = this.channels.filter((each) => !each.is_private || (withPrivate && each.is_member));
      if (Number(args.limit) >= 1000) return 'invalid_limit';
      const [page, response_metadata] = pageOf(visible, args);
      const channels = page.filter(({ is_archived }) => !is_archived || args.exclude_archived !== 'true');
      return { channels, response_metadata };
    },
    'views.open': ({ trigger_id, view: text }) => {
      const view = JSON.parse(text);
      if (this.dialogs.some((each) => each.trigger_id === trigger_id)) return 'exchanged_trigger_id';
      const fits =
        [view.title, view.submit].every(({ text }) => text.length <= 24) && view.private_metadata.length <= 3000;
      if (!fits || view.blocks.some(({ element }) => element?.max_length > 3000)) return 'invalid_arguments';
      this.dialogs.push({ trigger_id, view });
      return { view };
    },
    'files.upload': () => 'method_deprecated',
    'files.getUploadURLExternal': ({ filename, length }) => {
      if (!filename || !(Number(length) > 0)) return 'invalid_arguments';
      const file_id = `F0${this.files.size + 1}`;
      this.files.set(file_id, { filename, length: Number(length) });
      return { file_id, upload_url: `${this.url}/upload/${file_id}` };
    },
    'files.completeUploadExternal': (args) => {
      const listed = JSON.parse(args.files ?? '[]');
      const files = listed.map(({ id }) => this.files.get(id));
      if (files.length === 0) return 'invalid_arguments';
      // Each upload can be completed only once.
      if (files.some((file) => !file?.bytes || file.isComplete)) return 'file_not_found';
      for (const file of files) file.isComplete = true;
      return { files: listed };
    },
    'usergroups.users.list': ({ usergroup }) =>
      this.groups[usergroup] ? { users: this.groups[usergroup] } : 'no_such_subteam',
  };
}
