// No filter gets a 3D image, but the other kernels in its file may take them, and must compile. The image preludes
// rename these calls, so this comes before them and passes the calls on to the driver.

#define PM_READS_3D(name, type, coordinates) \
    static inline __attribute__((overloadable)) type pm_##name(__read_only image3d_t image, sampler_t sampler, \
                                                               coordinates at) { return name(image, sampler, at); }
PM_READS_3D(read_imagei, int4, int4)
PM_READS_3D(read_imagei, int4, float4)
PM_READS_3D(read_imageui, uint4, int4)
PM_READS_3D(read_imageui, uint4, float4)

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define PM_WRITES_3D(name, type) \
    static inline __attribute__((overloadable)) void pm_##name(__write_only image3d_t image, int4 at, type value) \
    { name(image, at, value); }
PM_WRITES_3D(write_imagef, float4)
PM_WRITES_3D(write_imagei, int4)
PM_WRITES_3D(write_imageui, uint4)
#endif
