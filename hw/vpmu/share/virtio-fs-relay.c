/*
 * A virtio file system device whose FUSE server is at the end of a socket
 *
 * scripts/run shares folders through it.  vhost-user-fs cannot serve under
 * TCG: its server writes the guest's memory unseen by QEMU, which would go on
 * running the code that it had translated from those pages.
 *
 * The socket is a SOCK_SEQPACKET, with one FUSE request or reply in each
 * packet.  A byte before each request gives its queue.  The server answers
 * every request of the request queue, in any order, and none of the
 * high-priority queue.  It must distrust them all.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/qdev-properties.h"
#include "hw/virtio/virtio-pci.h"
#include "migration/blocker.h"
#include "qapi/error.h"
#include "qemu/iov.h"
#include "qemu/main-loop.h"
#include "qemu/sockets.h"
#include "standard-headers/linux/fuse.h"
#include "standard-headers/linux/virtio_fs.h"
#include "system/runstate.h"

#define TYPE_VIRTIO_FS_RELAY "x-virtio-fs-relay"
OBJECT_DECLARE_SIMPLE_TYPE(VirtIOFSRelay, VIRTIO_FS_RELAY)

#define TYPE_VIRTIO_FS_RELAY_PCI "x-virtio-fs-relay-pci-base"
OBJECT_DECLARE_SIMPLE_TYPE(VirtIOFSRelayPCI, VIRTIO_FS_RELAY_PCI)

enum { HIGH_PRIORITY_QUEUE, REQUEST_QUEUE, QUEUES };

#define QUEUE_SIZE 256

typedef struct Request {
    VirtQueueElement element;
    struct fuse_in_header header;
    QLIST_ENTRY(Request) link;
} Request;

struct VirtIOFSRelay {
    VirtIODevice parent_obj;

    char *tag;
    int32_t fd;
    /* The vCPU waits for each reply, so no timing of the host's reaches it. */
    bool synchronous;

    VirtQueue *queues[QUEUES];
    /* Those that the server has yet to answer.  The queue's size bounds it. */
    QLIST_HEAD(, Request) pending;
    /* The server's state cannot migrate, so this is set while mounted. */
    Error *blocker;
};

struct VirtIOFSRelayPCI {
    VirtIOPCIProxy parent_obj;
    VirtIOFSRelay relay;
};

static void lose_server(VirtIOFSRelay *s)
{
    qemu_set_fd_handler(s->fd, NULL, NULL, NULL);
    virtio_error(VIRTIO_DEVICE(s), "the server of folder '%s' has ended",
                 s->tag);
    qemu_system_shutdown_request(SHUTDOWN_CAUSE_HOST_ERROR);
}

static void complete(VirtIOFSRelay *s, VirtQueue *queue, Request *request,
                     size_t length)
{
    virtqueue_push(queue, &request->element, length);
    virtio_notify(VIRTIO_DEVICE(s), queue);
    g_free(request);
}

static void follow_mount(VirtIOFSRelay *s, uint32_t opcode)
{
    if (opcode == FUSE_INIT && !s->blocker) {
        error_setg(&s->blocker, "the guest has mounted the shared folder '%s'; "
                   "unmount its virtiofs file systems first", s->tag);
        migrate_add_blocker(&s->blocker, &error_warn);
    } else if (opcode == FUSE_DESTROY) {
        migrate_del_blocker(&s->blocker);
    }
}

static Request *find_request(VirtIOFSRelay *s, uint64_t unique)
{
    Request *request;

    QLIST_FOREACH(request, &s->pending, link) {
        if (request->header.unique == unique) {
            break;
        }
    }
    return request;
}

static void receive_reply(void *opaque)
{
    VirtIOFSRelay *s = opaque;
    struct fuse_out_header header;
    struct msghdr message = {};
    Request *request;
    ssize_t length;

    length = RETRY_ON_EINTR(recv(s->fd, &header, sizeof(header), MSG_PEEK |
                                 (s->synchronous ? 0 : MSG_DONTWAIT)));
    if (length < 0 && errno == EAGAIN) {
        return;
    }
    if (length != sizeof(header)) {
        lose_server(s);
        return;
    }

    /* The reply to a request from before a reset is dropped. */
    request = find_request(s, header.unique);
    if (request) {
        message.msg_iov = request->element.in_sg;
        message.msg_iovlen = request->element.in_num;
    }
    length = RETRY_ON_EINTR(recvmsg(s->fd, &message, 0));
    if (length < 0) {
        lose_server(s);
    } else if (request) {
        QLIST_REMOVE(request, link);
        complete(s, s->queues[REQUEST_QUEUE], request, length);
    }
}

/* Returns 0, or a negative errno. */
static int send_request(VirtIOFSRelay *s, VirtQueue *queue, Request *request)
{
    VirtQueueElement *element = &request->element;
    uint8_t queue_index = virtio_get_queue_index(queue);
    struct msghdr message = { .msg_iovlen = element->out_num + 1 };
    struct iovec *parts;
    int error = 0;

    if (iov_to_buf(element->out_sg, element->out_num, 0, &request->header,
                   sizeof(request->header)) != sizeof(request->header)) {
        return -EMSGSIZE;
    }
    message.msg_iov = parts = g_new(struct iovec, message.msg_iovlen);
    /* The guest could change an opcode meanwhile, but not its queue. */
    parts[0] = (struct iovec) { &queue_index, sizeof(queue_index) };
    memcpy(parts + 1, element->out_sg, element->out_num * sizeof(*parts));
    if (RETRY_ON_EINTR(sendmsg(s->fd, &message, MSG_NOSIGNAL |
                               (s->synchronous ? 0 : MSG_DONTWAIT))) < 0) {
        error = -errno;
    }
    g_free(parts);
    return error;
}

static void resume_sending(void *opaque);

static void handle_queue(VirtIODevice *vdev, VirtQueue *queue)
{
    VirtIOFSRelay *s = VIRTIO_FS_RELAY(vdev);
    Request *request;

    /* With a bound, since a reply could itself add a request to the ring. */
    for (unsigned i = 0; i < QUEUE_SIZE; i++) {
        int error;

        request = virtqueue_pop(queue, sizeof(*request));
        if (!request) {
            return;
        }
        error = -send_request(s, queue, request);
        if (error) {
            virtqueue_unpop(queue, &request->element, 0);
            g_free(request);
            if (error == EAGAIN) {
                qemu_set_fd_handler(s->fd, receive_reply, resume_sending, s);
            } else if (error == EMSGSIZE) {
                virtio_error(vdev, "a FUSE request has an impossible size");
            } else {
                lose_server(s);
            }
            return;
        }

        if (queue == s->queues[HIGH_PRIORITY_QUEUE]) {
            complete(s, queue, request, 0);
            continue;
        }
        follow_mount(s, le32_to_cpu(request->header.opcode));
        QLIST_INSERT_HEAD(&s->pending, request, link);
        if (s->synchronous) {
            receive_reply(s);
        }
    }
}

static void resume_sending(void *opaque)
{
    VirtIOFSRelay *s = opaque;

    qemu_set_fd_handler(s->fd, receive_reply, NULL, s);
    for (unsigned i = 0; i < QUEUES; i++) {
        handle_queue(VIRTIO_DEVICE(s), s->queues[i]);
    }
}

static void relay_reset(VirtIODevice *vdev)
{
    VirtIOFSRelay *s = VIRTIO_FS_RELAY(vdev);
    Request *request, *next;

    QLIST_FOREACH_SAFE(request, &s->pending, link, next) {
        virtqueue_detach_element(s->queues[REQUEST_QUEUE], &request->element,
                                 0);
        g_free(request);
    }
    QLIST_INIT(&s->pending);
    migrate_del_blocker(&s->blocker);
}

static void relay_get_config(VirtIODevice *vdev, uint8_t *data)
{
    struct virtio_fs_config config = { .num_request_queues = cpu_to_le32(1) };

    g_strlcpy((char *)config.tag, VIRTIO_FS_RELAY(vdev)->tag,
              sizeof(config.tag));
    memcpy(data, &config, sizeof(config));
}

static uint64_t relay_get_features(VirtIODevice *vdev, uint64_t features,
                                   Error **errp)
{
    /* Resetting one queue would strand its pending requests. */
    return features & ~BIT_ULL(VIRTIO_F_RING_RESET);
}

static void relay_realize(DeviceState *dev, Error **errp)
{
    VirtIODevice *vdev = VIRTIO_DEVICE(dev);
    VirtIOFSRelay *s = VIRTIO_FS_RELAY(dev);
    size_t tag_size = sizeof_field(struct virtio_fs_config, tag);

    if (!s->tag || !*s->tag || strlen(s->tag) >= tag_size) {
        error_setg(errp, "tag must have 1 to %zu bytes", tag_size - 1);
        return;
    }
    if (!fd_is_socket(s->fd)) {
        error_setg(errp, "fd must be a socket that leads to a FUSE server");
        return;
    }

    virtio_init(vdev, VIRTIO_ID_FS, sizeof(struct virtio_fs_config));
    for (unsigned i = 0; i < QUEUES; i++) {
        s->queues[i] = virtio_add_queue(vdev, QUEUE_SIZE, handle_queue);
    }
    if (!s->synchronous) {
        qemu_set_fd_handler(s->fd, receive_reply, NULL, s);
    }
}

static void relay_unrealize(DeviceState *dev)
{
    VirtIODevice *vdev = VIRTIO_DEVICE(dev);
    VirtIOFSRelay *s = VIRTIO_FS_RELAY(dev);

    qemu_set_fd_handler(s->fd, NULL, NULL, NULL);
    relay_reset(vdev);
    for (unsigned i = 0; i < QUEUES; i++) {
        virtio_delete_queue(s->queues[i]);
    }
    virtio_cleanup(vdev);
}

static const VMStateDescription vmstate_relay = {
    .name = "virtio-fs-relay",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_VIRTIO_DEVICE,
        VMSTATE_END_OF_LIST()
    },
};

static const Property relay_properties[] = {
    DEFINE_PROP_STRING("tag", VirtIOFSRelay, tag),
    DEFINE_PROP_INT32("fd", VirtIOFSRelay, fd, -1),
    DEFINE_PROP_BOOL("synchronous", VirtIOFSRelay, synchronous, false),
};

static void relay_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);
    VirtioDeviceClass *vdc = VIRTIO_DEVICE_CLASS(klass);

    device_class_set_props(dc, relay_properties);
    dc->vmsd = &vmstate_relay;
    set_bit(DEVICE_CATEGORY_STORAGE, dc->categories);
    vdc->realize = relay_realize;
    vdc->unrealize = relay_unrealize;
    vdc->get_features = relay_get_features;
    vdc->get_config = relay_get_config;
    vdc->reset = relay_reset;
}

static void relay_pci_realize(VirtIOPCIProxy *proxy, Error **errp)
{
    /* One for each queue, and one for the configuration. */
    proxy->nvectors = QUEUES + 1;
    virtio_pci_force_virtio_1(proxy);
    qdev_realize(DEVICE(&VIRTIO_FS_RELAY_PCI(proxy)->relay), BUS(&proxy->bus),
                 errp);
}

static void relay_pci_init(Object *obj)
{
    VirtIOFSRelayPCI *s = VIRTIO_FS_RELAY_PCI(obj);

    virtio_instance_init_common(obj, &s->relay, sizeof(s->relay),
                                TYPE_VIRTIO_FS_RELAY);
}

static void relay_pci_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);

    dc->desc = "Shared folder of vpmu-run";
    set_bit(DEVICE_CATEGORY_STORAGE, dc->categories);
    VIRTIO_PCI_CLASS(klass)->realize = relay_pci_realize;
    PCI_DEVICE_CLASS(klass)->class_id = PCI_CLASS_STORAGE_OTHER;
}

static void relay_register_types(void)
{
    static const TypeInfo device = {
        .name = TYPE_VIRTIO_FS_RELAY,
        .parent = TYPE_VIRTIO_DEVICE,
        .instance_size = sizeof(VirtIOFSRelay),
        .class_init = relay_class_init,
    };
    static const VirtioPCIDeviceTypeInfo pci = {
        .base_name = TYPE_VIRTIO_FS_RELAY_PCI,
        .non_transitional_name = "x-virtio-fs-relay-pci",
        .instance_size = sizeof(VirtIOFSRelayPCI),
        .instance_init = relay_pci_init,
        .class_init = relay_pci_class_init,
    };

    type_register_static(&device);
    virtio_pci_types_register(&pci);
}

type_init(relay_register_types)
