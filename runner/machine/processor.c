#include "machine/processor.h"

#include "machine/sysfile.h"

#include <string.h>

struct name {
    const char *code, *name;
};

#define NAME_OF(names, code) name_of(names, G_N_ELEMENTS(names), code)

static const char *name_of(const struct name *names, size_t count, const char *code)
{
    for (size_t i = 0; code && i < count; i++)
        if (g_str_has_prefix(code, names[i].code))
            return names[i].name;
    return NULL;
}

/* An Arm kernel gives only numbers. These are the cores of cloud servers and common boards. */
static char *arm_model(const char *block)
{
    static const struct name cores[] = {
        {"0x41 0xd03", "Arm Cortex-A53"},  {"0x41 0xd05", "Arm Cortex-A55"},
        {"0x41 0xd08", "Arm Cortex-A72"},  {"0x41 0xd0b", "Arm Cortex-A76"},
        {"0x41 0xd0c", "Arm Neoverse N1"}, {"0x41 0xd40", "Arm Neoverse V1"},
        {"0x41 0xd49", "Arm Neoverse N2"}, {"0x41 0xd4f", "Arm Neoverse V2"},
    };
    g_autofree char *implementer = sysfile_field(block, "CPU implementer");
    g_autofree char *part = sysfile_field(block, "CPU part");
    if (!implementer || !part)
        return NULL;
    g_autofree char *code = g_strjoin(" ", implementer, part, NULL);
    const char *name = NAME_OF(cores, code);
    return name ? g_strdup(name)
                : g_strdup_printf("Arm implementer %s, part %s", implementer, part);
}

char *processor_model_from_files(int cpu)
{
    static const char *const fields[] = {"model name", "cpu model", "uarch", "cpu"};
    g_autofree char *text = sysfile_text("/proc/cpuinfo");
    g_autofree char *heading = g_strdup_printf("processor\t: %d\n", cpu);
    const char *own = text ? strstr(text, heading) : NULL;
    const char *block = own ? own : text;
    char *model = arm_model(block);
    for (size_t i = 0; !model && i < G_N_ELEMENTS(fields); i++)
        model = sysfile_field(block, fields[i]);
    return model;
}

/* Firmware strings can be anyone's text, so only known ones are passed on. */
char *processor_hypervisor_from_files(void)
{
    static const struct name makers[] = {
        {"xen", "Xen"},
        {"Xen", "Xen"},
        {"KVM", "KVM"},
        {"QEMU", "QEMU"},
        {"VMware", "VMware"},
        {"VirtualBox", "VirtualBox"},
        {"Parallels", "Parallels"},
        {"Virtual Machine", "Hyper-V"},
        {"Google Compute Engine", "KVM"},
        {"Apple Virtualization", "Apple"},
    };
    static const char *const files[] = {"/sys/hypervisor/type", "/sys/class/dmi/id/product_name",
                                        "/sys/class/dmi/id/sys_vendor"};
    const char *name = NULL;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = sysfile_text("%s", files[i]);
        name = NAME_OF(makers, text);
    }
    return g_strdup(name);
}

static char *stripped(const char *text)
{
    char *valid = g_strstrip(g_utf8_make_valid(text, -1));
    if (!*valid)
        g_clear_pointer(&valid, g_free);
    return valid;
}

char *processor_model(const struct identity *identity, int cpu)
{
    char *model = stripped(identity->facts[IDENTITY_CPU_MODEL]);
    return model ? model : processor_model_from_files(cpu);
}

char *processor_hypervisor(const struct identity *identity)
{
    static const struct name signatures[] = {
        {"KVMKVMKVM", "KVM"},       {"Linux KVM Hv", "KVM"},        {"Microsoft Hv", "Hyper-V"},
        {"VMwareVMware", "VMware"}, {"XenVMMXenVMM", "Xen"},        {"TCGTCGTCGTCG", "QEMU"},
        {"bhyve bhyve", "bhyve"},   {"VBoxVBoxVBox", "VirtualBox"}, {"OpenBSDVMM", "OpenBSD vmm"},
    };
    const char *signature = identity->facts[IDENTITY_HYPERVISOR];
    if (g_str_equal(signature, "none")) {
        char *paravirtual = sysfile_text("/sys/hypervisor/type");
        return paravirtual ? paravirtual : g_strdup("none");
    }
    const char *known = NAME_OF(signatures, signature);
    char *name = stripped(known ? known : signature);
    return name ? name : processor_hypervisor_from_files();
}
