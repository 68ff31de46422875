# Refuses an include against the flow of docs/architecture.md. Takes the C files of runner/.
BEGIN {
    # A part may include itself and those that stand beside its name.
    may["base"] = ""
    may["worker"] = ""
    may["machine"] = "base"
    may["report"] = "base"
    may["stack"] = "base"
    may["trace"] = "base"
    may["catalog"] = "base worker machine report"
    may["compile"] = "base report catalog"
    may["count"] = "base report catalog/runtime_code.h stack/frame.h trace/event.h"
    may["findings"] = "base report count trace/event.h trace/inspect.h"
    may["measure"] = "base worker machine report catalog stack trace count findings"
    may["gate"] = "base report"
    may["compare"] = "base report"
    may["render"] = "base report gate compare"
    may["versus"] = "base machine report catalog compile/build_cache.h gate compare render"
    may["cli"] = "base machine report catalog compile trace measure gate compare render versus"
    # These are tested with recorded events and made-up reports.
    starts_no_process = " count findings gate compare render report "
}

function refuse(why) {
    print FILENAME ":" FNR ": " why
    refused = 1
}

FNR == 1 {
    part = FILENAME
    sub(/^(.*\/)?runner\//, "", part)
    sub(/\/.*/, "", part)
    if (!(part in may) && part != "guests")
        refuse("the flow has no place for " part "/")
}

/^#include "/ && part in may {
    split($0, quoted, "\"")
    header = quoted[2]
    from = header
    sub(/\/.*/, "", from)
    allowed = " " part " " may[part] " "
    if (from in may && !index(allowed, " " from " ") && !index(allowed, " " header " "))
        refuse(part "/ may not include " header ", which is against the flow")
    if (header == "base/process.h" && index(starts_no_process, " " part " "))
        refuse(part "/ starts no process")
}

END {
    exit refused
}
