# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
"*std::*Condvar*::wait* | *parking_lot::*Condvar*::wait*": idle

# A channel, the end of a scope, and an executor without tasks all park their thread.
"*std::*thread*::park* | *std::*Parker*::park* | *std::sync::mp[ms]c::*::recv*": idle
