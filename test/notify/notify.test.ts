// One file, since each costs a second to start.
import './messages.js';
import './wording.js';
import './delivery.js';
import './channels.js';
import './announcements.js';
import './clicks.js';
import './clock-steps.js';
import './webhooks.js';
import './paging.js';
import './critical.js';
import './layout.js';
import './probe.js';
