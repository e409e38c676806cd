// Saves everything that the list holds, on all its pages, as a file.

import { request } from "../registry/api.js";
import { element, onClick, setUsable } from "../common/dom.js";
import { attempt } from "../page/notices.js";
import { listed } from "../registry/selection.js";

const slowSeconds = 1800;

/**
 * A plain link could carry the key only in its address.
 * @param {string} format
 */
async function download(format) {
  const query = { ...listed(), format };
  const { body } = await request("map/download", { query, seconds: slowSeconds });
  const link = element("a", "");
  link.href = URL.createObjectURL(body);
  link.download = `beacons.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

export function offerDownloads() {
  for (const format of ["csv", "geojson"]) {
    const id = `download-${format}`;
    onClick(id, async () => {
      setUsable(id, false);
      await attempt(() => download(format));
      setUsable(id, true);
    });
  }
}
