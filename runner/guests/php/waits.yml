# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# A queue of messages, which is how PHP's own library hands jobs to forked workers.
"msgrcv in ... < msg_receive": idle
