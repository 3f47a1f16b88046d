import type { Service } from '../../../incidents/service.js';
import type { SlackApi } from './api.js';
import type { KnownChannels } from './channels.js';
import type { CardGraphs } from './graphs.js';
import type { SlackStatus } from './status.js';

/** What is shared by posting, editing and answering clicks. */
export interface SlackDeps {
  service: Service;
  api: SlackApi;
  channels: KnownChannels;
  status: SlackStatus;
  graphs: CardGraphs;
}
