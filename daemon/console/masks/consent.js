// The questions that come before a change that could show what a mask hides.

import { confirm } from "../ui/dialogs.js";

export const allowDisplacing = () =>
  confirm(
    "Change the picture ahead of a mask?",
    "The mask stays where it is while the picture moves under it, so it may stop covering what it should. " +
      "Outputs show the change at once. It is safer to put this filter after the mask.",
    "Change it",
  );

export const allowUncovering = () =>
  confirm("Uncover this area?", "What the mask hides will show in every output at once.", "Uncover");
