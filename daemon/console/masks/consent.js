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

export const allowRewritingMask = () =>
  confirm(
    "Change a kernel that hides areas?",
    "Whatever the new text does not hide will show in every output at once.",
    "Change it",
  );

export const allowUncoveringLater = () =>
  confirm(
    "Replace or remove a filter that may be a mask?",
    "Whatever it hid will show in every output once the chain can run again.",
    "Go ahead",
  );
