// How the kernel of a fused pass begins. The planner defines:
//   PM_ARGUMENTS  the arguments, `pm_size` among them, and PM_ARGUMENT_NAMES their names alone
//   PM_SETUP      declarations that make pictures and planes of the arguments
// The next file gives PM_WORK_ITEM a body, in which `pm_id` is the work item's place in the range.

#if LANES > 1
// PoCL compiles a kernel's body three times, for three ways to call it. A function of its own is compiled once.
#define PM_WORK_ITEM static __attribute__((noinline)) void pm_work_item(PM_ARGUMENTS, int2 pm_id)
PM_WORK_ITEM;
// The hint keeps Intel's runtime from vectorising the vectors again, which can take minutes.
__kernel __attribute__((vec_type_hint(float16))) void pm_pass(PM_ARGUMENTS)
{
    pm_work_item(PM_ARGUMENT_NAMES, (int2)(get_global_id(0), get_global_id(1)));
}
#else
#define PM_WORK_ITEM __kernel void pm_pass(PM_ARGUMENTS)
#define pm_id ((int2)(get_global_id(0), get_global_id(1)))
#endif
