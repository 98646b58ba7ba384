import { WORDS } from "./words.js";

/** @import { Signer } from "../messages.js" */

/** @param {Signer} signer As the extension verified it. */
export function signerName({ scope, source = "" }) {
  if (scope === "local" || scope === "dev") return WORDS.signers[scope];
  if (scope === "public") return WORDS.signers.public(source);
  return WORDS.signers.organisation(scope.replace(/^org:/, ""), source);
}
