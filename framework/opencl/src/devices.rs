//! The machine's OpenCL devices, or why there are none.

use ocl::core::{self, DeviceId, DeviceInfo, DeviceInfoResult, DeviceType, PlatformId};
use parking_lot::Mutex;

use crate::loader;

/// The variable that picks a device, by part of its name.
const CHOICE: &str = "THALWEG_OPENCL_DEVICE";

/// Why there is no device to use, and the cure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Missing {
    /// The library through which all drivers are reached is not there.
    #[error("OpenCL is not installed. Run `sudo apt install pocl-opencl-icd`")]
    Loader,
    /// No driver is registered with it.
    #[error("OpenCL has no driver. Install your GPU's, or run `sudo apt install pocl-opencl-icd`")]
    Platform,
    /// No driver finds its hardware.
    #[error(
        "OpenCL's drivers find no device. Check that you may use the GPU (the groups `render` and \
         `video`), or run `sudo apt install pocl-opencl-icd`"
    )]
    Device,
    /// The user asked for a device that is not there.
    #[error("no OpenCL device has `{0}` in its name. Change or unset {CHOICE}")]
    Chosen(String),
    /// A device is there, but does not work.
    #[error("the OpenCL device did not start: {0}. Pick another with {CHOICE}")]
    Broken(String),
}

/// One device, and its limits.
#[derive(Clone, Debug)]
pub struct Facts {
    /// What its driver calls it.
    pub name: String,
    /// Whether it is a real GPU, and not the CPU or a simulator.
    pub is_gpu: bool,
    /// Whether it has `double`.
    pub has_f64: bool,
    /// Its memory, in bytes.
    pub memory: usize,
    /// The most bytes of one array.
    pub max_array: usize,
    /// The most bytes of local memory for one work-group.
    pub max_local: usize,
    /// The most work-items of one work-group.
    pub max_group: usize,
    /// The most on each axis of a work-group.
    pub max_axes: Vec<usize>,
    pub(crate) ids: (PlatformId, DeviceId),
}

/// All devices, the real GPUs first. There is at least one.
pub fn devices() -> Result<Vec<Facts>, Missing> {
    // While one thread is starting PoCL, it tells any other that it has no device.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    if loader::platform_count().ok_or(Missing::Loader)? == 0 {
        return Err(Missing::Platform);
    }
    let mut all = Vec::new();
    for platform in core::get_platform_ids().map_err(|_| Missing::Platform)? {
        // A driver without its hardware answers with an error.
        let ids = core::get_device_ids(platform, Some(DeviceType::ALL), None).unwrap_or_default();
        all.extend(ids.into_iter().filter_map(|id| Facts::read(platform, id)));
    }
    all.sort_by_key(|device| !device.is_gpu);
    if all.is_empty() { Err(Missing::Device) } else { Ok(all) }
}

/// The device that the user has named, or else the first.
pub(crate) fn chosen() -> Result<Facts, Missing> {
    let wanted = std::env::var(CHOICE).unwrap_or_default();
    let is_wanted = |device: &Facts| device.name.to_lowercase().contains(&wanted.to_lowercase());
    devices()?.into_iter().find(is_wanted).ok_or(Missing::Chosen(wanted))
}

impl Facts {
    fn read(platform: PlatformId, id: DeviceId) -> Option<Self> {
        macro_rules! fact {
            ($name:ident) => {
                match core::get_device_info(id, DeviceInfo::$name) {
                    Ok(DeviceInfoResult::$name(value)) => value,
                    _ => return None,
                }
            };
        }
        let kind = fact!(Type);
        Some(Self {
            name: fact!(Name),
            // Oclgrind claims to be of every kind.
            is_gpu: kind.contains(DeviceType::GPU) && !kind.contains(DeviceType::CPU),
            has_f64: fact!(Extensions).contains("cl_khr_fp64"),
            memory: fact!(GlobalMemSize) as usize,
            max_array: fact!(MaxMemAllocSize) as usize,
            max_local: fact!(LocalMemSize) as usize,
            max_group: fact!(MaxWorkGroupSize),
            max_axes: fact!(MaxWorkItemSizes),
            ids: (platform, id),
        })
    }
}

/// Written as its name, with a warning if its times say nothing about a GPU.
impl std::fmt::Display for Facts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.name, if self.is_gpu { "" } else { " (a CPU, not a GPU)" })
    }
}
