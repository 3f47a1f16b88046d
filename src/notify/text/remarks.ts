// What Slack's dialogs and the console's forms both tell a person before they write.

export const WHO_SEES_HINT = 'Only the agents that cannot act will see it.';

export const AFTER_CLOSING =
  'Its run is cancelled, its requests are withdrawn and its page is resolved, unless other incidents share it. An alert ' +
  'that still fires will open an incident again: to stop that, silence it.';
