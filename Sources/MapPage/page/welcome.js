// How to send a first sighting, for a registry that is empty.

import { addressOf } from "../registry/api.js";
import { byId } from "../common/dom.js";

export function writeWelcome() {
  const uuid = "b9407f30-f5f8-466e-aff9-25556b57fe6d";
  const server = addressOf(".").href.replaceAll("'", "%27");
  byId("first-command").textContent = [
    `beacon report --url '${server}'`,
    `--uuid ${uuid}`,
    "--major 1 --minor 1 --lat 45.25 --lon 21.01",
  ].join(" \\\n  ");
  byId("first-request").textContent = [
    `curl '${server}v1/sightings'`,
    '-H "Authorization: Bearer $BEACON_KEY"',
    "-H 'Content-Type: application/json'",
    `-d '{"sightings":[{"uuid":"${uuid}",\n` +
      '  "major":1,"minor":1,"latitude":45.25,"longitude":21.01}]}\'',
  ].join(" \\\n  ");
}
