// Rules for providers, and for the options that agents send them.
import type { Value } from '../base/yaml/index.js';
import type { Settings } from './schema.js';

const ONLY_FOR = {
  api_version: 'azure',
  region: 'bedrock',
  access_key_id: 'bedrock',
  secret_access_key: 'bedrock',
  session_token: 'bedrock',
};
// The conversation, and the tools that an agent may use, are tocsin's to set.
const OWN_FIELDS = /^(model|messages|input|contents|system|tools|tool_choice|toolConfig|stream)$/;

export function checkProviders(root: Value, { providers }: Settings): void {
  for (const [name, { type }] of Object.entries(providers)) {
    const place = root.at('providers', name);
    const [url, id, secret] = [place.at('base_url'), place.at('access_key_id'), place.at('secret_access_key')];
    for (const [key, only] of Object.entries(ONLY_FOR)) {
      if (type !== only && place.at(key).isSet) place.at(key).refuseKey(`goes with \`type: ${only}\``);
    }
    if (type === 'openai_compatible' && !url.isSet) url.refuse('is required for an openai_compatible provider');
    // One that is written and came out empty is reported when it is used, so a config may list providers that it might use.
    if (type === 'azure' && !url.isWritten) url.refuse("is required for an azure provider: the resource's endpoint");
    if (type === 'bedrock' && !url.isWritten && !place.at('region').isWritten) {
      place.at('region').refuse('is required for a bedrock provider');
    }
    if (id.isSet !== secret.isSet) place.refuseKey('needs both `access_key_id` and `secret_access_key`, or neither');
  }
  for (const agent of root.at('agents').fields?.values() ?? []) {
    for (const [key, option] of agent.at('options').fields ?? []) {
      if (OWN_FIELDS.test(key)) option.refuseKey('is set by tocsin, and cannot be an option');
    }
  }
}
