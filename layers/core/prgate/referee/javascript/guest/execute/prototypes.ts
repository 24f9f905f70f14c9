// Undoes what an input does to the built-in objects, which both versions and the guest itself share.

const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const SHARED = [Object, Array, Function, String, Number].flatMap((type): object[] => [type, type.prototype]);

/** Whether an input's source may lead code to a built-in object, as the key `__proto__` can. */
export const mayPollute = (source: string): boolean => /proto|constructor/i.test(source);

/** Returns a function that puts the built-in objects back as they are now. It calls none of their methods. */
export function saveBuiltIns(): () => void {
  const saved = SHARED.map((owner) => ({
    owner,
    fields: new Map(ownKeys(owner).map((key) => [key, getOwnPropertyDescriptor(owner, key)])),
  }));
  return () => {
    for (let i = 0; i < saved.length; i++) {
      const { owner, fields } = saved[i] as (typeof saved)[number];
      const keys = ownKeys(owner);
      for (let j = 0; j < keys.length; j++)
        if (!fields.has(keys[j] as string)) deleteProperty(owner, keys[j] as string);
      fields.forEach((field, key) => void defineProperty(owner, key, field as PropertyDescriptor));
    }
  };
}
