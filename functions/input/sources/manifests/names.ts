/* The names that AWS gives its manifests and their files. Every run tests for them, so they are apart from the code that reads one. */
import { MIB } from '../../../limits.ts';
import type { ListedFile } from '../../../storage/storage.ts';

const MANIFEST_NAME = /manifest(-files|-summary)?(\.json)?$/i;

/** A JSON file that is the job's whole input is worth a look whatever its name. */
export function mayBeManifest({ location, bytes }: ListedFile, isAlone: boolean): boolean {
  return MANIFEST_NAME.test(location) || (isAlone && bytes < MIB && location.endsWith('.json'));
}

/** A cost report's file in the folder of one delivery. The groups are the billing period's folder and the delivery's. */
export const COST_REPORT_FILE =
  /^(.*\/(?:\d{6}01-\d{6}01|data\/billing_period=\d{4}-\d\d)\/)(\d{4}-?\d\d-?\d\dT[^/]+|[\da-f-]{36})\/[^/]+$/is;
/** An inventory's file. The group is the folder that holds a manifest for each day, beside one `data/` for them all. */
export const INVENTORY_FILE = /^(.*\/)data\/[\da-f-]{36}\.(?:csv|parquet|orc)[^/]*$/s;

export function mayBeDelivered({ location }: ListedFile): boolean {
  return COST_REPORT_FILE.test(location) || INVENTORY_FILE.test(location);
}
