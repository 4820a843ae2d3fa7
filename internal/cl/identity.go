package cl

import (
	"fmt"
	"unsafe"
)

// identify sets UUID and PCI where the driver tells them.
func (d *Device) identify() {
	const (
		deviceUUID                          = 0x106A
		nvidiaBus, nvidiaSlot, nvidiaDomain = 0x4008, 0x4009, 0x400A
		pciBusInfo                          = 0x410F
	)
	ask := func(query, size uintptr, answer unsafe.Pointer) bool {
		return d.platform.api.check(getDeviceInfo, d.handle, query, size, uintptr(answer), 0) == nil
	}
	if id := new([16]byte); d.Has("cl_khr_device_uuid") && ask(deviceUUID, 16, unsafe.Pointer(id)) && *id != [16]byte{} {
		d.UUID = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}
	pci := new(struct{ domain, bus, device, function uint32 })
	switch {
	case d.Has("cl_khr_pci_bus_info") && ask(pciBusInfo, 16, unsafe.Pointer(pci)):
	case d.Has("cl_nv_device_attribute_query") && ask(nvidiaBus, 4, unsafe.Pointer(&pci.bus)) && ask(nvidiaSlot, 4, unsafe.Pointer(&pci.device)):
		ask(nvidiaDomain, 4, unsafe.Pointer(&pci.domain)) // old drivers know only domain 0
		pci.device, pci.function = pci.device>>3, pci.device&7
	default:
		return
	}
	d.PCI = fmt.Sprintf("%04x:%02x:%02x.%x", pci.domain, pci.bus, pci.device, pci.function)
}
