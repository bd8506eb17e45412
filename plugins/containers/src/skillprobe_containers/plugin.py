from skillprobe_schema import ImageRunner, hookimpl


@hookimpl(trylast=True)
def skillprobe_image_runners() -> list[ImageRunner]:
    from skillprobe_containers.runner import Containers

    return [Containers()]
