import * as api from "../api.js";
import { h } from "../ui/dom.js";
import { report } from "../ui/widgets.js";
import { templates } from "./templates.js";

/**
 * A menu of the templates and the built-in filters.
 * @param {(source: string) => unknown} chosen
 */
export function startingPoints(chosen) {
  const sources = new Map(Object.entries(templates));
  /** @type {(label: string, names: string[]) => HTMLElement} */
  const group = (label, names) => h("optgroup", { label }, ...names.map((name) => h("option", {}, name)));
  const select = h("select", { name: "start" }, group("Templates", [...sources.keys()]));
  api.filters().then(
    (filters) =>
      select.append(
        group(
          "Built-in filters",
          filters.map(({ name }) => name),
        ),
      ),
    report,
  );
  select.onchange = () =>
    Promise.resolve(sources.get(select.value) ?? api.filterSource(select.value))
      .then(chosen)
      .catch(report);
  return select;
}
