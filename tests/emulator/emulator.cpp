// Joins the trap handler to the library's ISA detection.
#include "emulator/emulator.hpp"

#include "cpu/x64/machine/cpu_isa.hpp"
#include "emulator/trap.hpp"

namespace kiln::emulator {

namespace x64 = impl::x64;

bool is_native(cpu_isa isa) { return x64::host_has(isa); }

bool enable(cpu_isa isa) {
    if (is_native(isa)) {
        x64::pretend_host_isa(cpu_isa::isa_default);
        return true;
    }
    if (!x64::has_vnni(isa) || !is_native(x64::base_isa(isa))) return false;
    install_trap_handler();
    x64::pretend_host_isa(isa);
    return true;
}

} // namespace kiln::emulator
