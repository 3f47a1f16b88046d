import type { Service } from '../../../incidents/service.js';
import type { SlackApi } from './api.js';
import type { Channels } from './channels.js';
import type { SlackStatus } from './status.js';

/** What posting, editing and answering clicks share. */
export interface Delivery {
  service: Service;
  api: SlackApi;
  channels: Channels;
  standing: SlackStatus;
}
